# @package _global_
# The groups as they are.
