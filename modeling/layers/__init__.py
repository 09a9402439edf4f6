"""The modules and passes that the models are made of. They serve training and writing alike."""
