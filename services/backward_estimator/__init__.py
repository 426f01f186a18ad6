"""Labels finished strides and turns them into training jobs."""
