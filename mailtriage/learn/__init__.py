"""Features, filters and samplers. Arrays in, arrays out: no files, threads or widgets."""
