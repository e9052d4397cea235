"""A network of one hidden layer, trained by backpropagation."""
