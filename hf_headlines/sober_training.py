def fit_sober_head(m, r): raise NotImplementedError
