"""What a trained adder computes: Fourier analysis, ablations, progress measures and hybrids."""
