// Inner loops are compiled for several instruction sets, and the host's is chosen at run time.
#pragma once

/// For what an inner loop calls: it must be compiled with the loop, for the same host instructions.
#define PTO_INLINE [[gnu::always_inline]] inline

namespace pto::sim {

#ifdef __x86_64__
template <auto function, typename... Args> [[gnu::target("avx2,fma")]] void withAvx2(Args... args) {
  function(args...);
}
template <auto function, typename... Args>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma")]] void withAvx512(Args... args) {
  function(args...);
}
#endif

/// `function`, which must be PTO_INLINE, compiled for the widest vectors of this host. The results are the
/// same.
template <auto function> auto forHost() {
#ifdef __x86_64__
  // Older CPUs with AVX-512 slow their clock for it. VBMI2 came with the first that do not.
  if (__builtin_cpu_supports("avx512vbmi2"))
    return []<typename... Args>(void (*)(Args...)) { return &withAvx512<function, Args...>; }(function);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return []<typename... Args>(void (*)(Args...)) { return &withAvx2<function, Args...>; }(function);
#endif
  return function;
}

} // namespace pto::sim
