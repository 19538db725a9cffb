perfsift_library(arch USES isa LINKS dep::zydis)
file(GLOB plugin_sources CONFIGURE_DEPENDS */*.cpp */*.h)
perfsift_check_includes("${plugin_sources}" "base;elf;isa;arch")
target_sources(perfsift_arch PRIVATE ${plugin_sources})
target_include_directories(perfsift_arch PRIVATE ${PROJECT_SOURCE_DIR})

# capstone is not linked: capstone.cpp loads it on first use.
target_include_directories(perfsift_arch SYSTEM PRIVATE ${capstone_INCLUDE_DIR})
cmake_path(GET capstone_LIBRARY PARENT_PATH capstone_folder)
target_compile_definitions(perfsift_arch PRIVATE PERFSIFT_CAPSTONE_FOLDER="${capstone_folder}")
perfsift_compile_apart(capstone.cpp)
