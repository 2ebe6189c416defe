"""Training the window classifiers: shf, shf-paper, hog and hog-cascade."""
