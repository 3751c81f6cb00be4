shape: wedge  # separable, wedge or curved
count: 400
test_fraction: 0.3
