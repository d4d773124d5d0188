"""The 1,797 images of 8 x 8 digits that ship with scikit-learn, as vectors."""

from sklearn.datasets import load_digits

from selgap.data.dataset import Dataset, numbered_split, stratified


def digits(test_share: float) -> Dataset:
    rows = numbered_split("digits", *load_digits(return_X_y=True))
    test, train = stratified(rows.labels, test_share)
    return Dataset(list("0123456789"), {"train": rows.take(train), "test": rows.take(test)})
