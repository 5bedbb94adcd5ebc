"""Flower's nearest job: 20 rounds of averaged logistic regression, with a server and one process for each table.

`benchmarks.launch` runs this file with a Python that has flwr, pandas and scikit-learn.
"""

import subprocess
import sys
import warnings

ROUNDS = 20


def serve(address: str, target: str, files: list[str]) -> None:
    clients = [subprocess.Popen([sys.executable, __file__, "client", address, target, own, *files]) for own in files]
    from flwr.server import ServerConfig, start_server, strategy

    averaging = strategy.FedAvg(fraction_evaluate=0, min_fit_clients=len(files), min_available_clients=len(files))
    start_server(server_address=address, config=ServerConfig(num_rounds=ROUNDS), strategy=averaging)
    assert not any(client.wait() for client in clients)


def take_part(address: str, target: str, own: str, files: list[str]) -> None:
    """Flower has no way to agree on columns and scales, so each client takes them from all the files."""
    import numpy as np
    import pandas as pd
    from flwr.client import NumPyClient, start_client
    from sklearn.linear_model import LogisticRegression

    frame = pd.concat({file: pd.read_csv(file) for file in files})
    columns = pd.get_dummies(frame.drop(columns=target)).astype(float)
    rows, classes = ((columns - columns.mean()) / columns.std()).fillna(0).loc[own], frame[target].loc[own]
    model = LogisticRegression(max_iter=1, warm_start=True)
    warnings.simplefilter("ignore")

    class Site(NumPyClient):
        def get_parameters(self, config: dict) -> list:
            return [np.zeros((1, rows.shape[1])), np.zeros(1)]

        def fit(self, parameters: list, config: dict) -> tuple:
            model.coef_, model.intercept_ = parameters
            model.fit(rows, classes)
            return [model.coef_, model.intercept_], len(rows), {}

    start_client(server_address=address, client=Site().to_client(), insecure=True)


if __name__ == "__main__":
    role, address, target, *files = sys.argv[1:]
    serve(address, target, files) if role == "server" else take_part(address, target, files[0], files[1:])
