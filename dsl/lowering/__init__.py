"""From checked rule objects to the tables that the kernels interpret."""
