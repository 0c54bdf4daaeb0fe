"""A live contest: who may enter, what plays by itself, and what each caller may see."""
