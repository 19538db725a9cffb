perfsift_library(perfdata USES base LINKS dep::zstd dep::traceevent)
