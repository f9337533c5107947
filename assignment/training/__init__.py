"""Training the pricing networks in the simulator, on synthetic cities."""
