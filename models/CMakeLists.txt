retort_add_library(models . LINKS retort_nn)
