# add, subtract, multiply, divide, or a polynomial such as a^2+ab+b^2, each modulo `modulus`;
# a group such as C113, D59, A5 or S5; or a CSV file of your own answers
operation: add
modulus: 113  # a group or a file brings its own number of elements
train_fraction: 0.3  # of all pairs; at the thesis's 0.7 there is no plateau to grok from
