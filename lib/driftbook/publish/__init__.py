"""The press: parameters in, executed chapters, citable figures and a site out."""
