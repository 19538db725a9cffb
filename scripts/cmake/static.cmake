# The self-contained program is a second link of the same objects. Only the few sources that would load a library
# are compiled again. scripts/package-static builds it, after the archives that the system lacks.
get_property(libraries GLOBAL PROPERTY PERFSIFT_LIBRARIES)
get_property(sources GLOBAL PROPERTY PERFSIFT_SOURCES_APART)
add_executable(perfsift_static EXCLUDE_FROM_ALL ${sources} $<TARGET_OBJECTS:perfsift>)
set(folder ${PROJECT_BINARY_DIR}/static)
set_target_properties(perfsift_static PROPERTIES OUTPUT_NAME perfsift RUNTIME_OUTPUT_DIRECTORY ${folder}
                                                 EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)
target_compile_definitions(perfsift_static PRIVATE PERFSIFT_STATIC $<TARGET_PROPERTY:perfsift_arch,COMPILE_DEFINITIONS>)
target_include_directories(perfsift_static PRIVATE $<TARGET_PROPERTY:perfsift_arch,INCLUDE_DIRECTORIES>)

# As files, since the targets would bring their shared libraries along.
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
add_dependencies(perfsift_static ${libraries})
set_property(TARGET perfsift_static PROPERTY LINK_DEPENDS ${archives})
set(others archive bpf bz2 capstone deflate dw elf fmt iberty lz4 lzma ncursesw tinfo traceevent z zstd Zydis)
list(TRANSFORM others PREPEND -l)
target_link_directories(perfsift_static PRIVATE ${folder}/lib)
target_link_libraries(perfsift_static PRIVATE -Wl,--start-group ${archives} ${others} -Wl,--end-group)
target_link_options(perfsift_static PRIVATE -static -s -Wl,--gc-sections -Wl,-Map=${folder}/link.map)
