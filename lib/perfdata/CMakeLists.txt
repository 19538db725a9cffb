perfsift_library(perfdata USES base packfile LINKS dep::zstd dep::traceevent)
