"""The comparisons of Pesteie 2019, repeated on any dataset."""
