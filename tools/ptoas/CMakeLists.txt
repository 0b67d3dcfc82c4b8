pto_add_tool(ptoas LINK PTOCompiler PTOSupport)

# jemalloc keeps ops of one size together. Under glibc's malloc, each walk over a large kernel misses the cache at every op.
if(NOT PTO_SANITIZE)
  find_library(PTO_JEMALLOC libjemalloc.a)
  if(PTO_JEMALLOC)
    target_link_libraries(ptoas PRIVATE ${PTO_JEMALLOC})
    target_link_options(ptoas PRIVATE LINKER:--undefined=mallocx)
  else()
    message(WARNING "Without libjemalloc.a (Debian: libjemalloc-dev), ptoas is slower on large kernels")
  endif()
endif()
