"""What every network is trained with: data, scene synthesis, optimisers and the loop."""
