def clean_article(a, l):
    return a
