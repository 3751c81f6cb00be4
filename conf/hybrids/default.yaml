# Each single swap and all four at once are always built. List others here, such as [[attention, mlp]].
# The parts are embedding, attention, mlp and unembedding.
combinations: []
