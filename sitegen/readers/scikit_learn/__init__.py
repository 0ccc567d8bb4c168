"""What scikit-learn reports and prints."""
