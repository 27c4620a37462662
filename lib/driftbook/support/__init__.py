"""What the science needs beside NumPy: a count of cores, a progress bar and bisection."""
