class ScoringSite:
    pass
