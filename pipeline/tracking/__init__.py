"""MLflow. The files of a study are the truth, and the store can always be rebuilt from them."""
