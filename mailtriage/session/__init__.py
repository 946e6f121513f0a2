"""The labelling loop, and the view of labels and mail that every command shares."""
