def gather_evidence(*args):
    raise NotImplementedError
