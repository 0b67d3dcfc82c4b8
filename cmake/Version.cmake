# Writes Version.inc: RELEASE and a digest of SOURCES, as a C++ string.
foreach(source IN LISTS SOURCES)
  file(SHA1 ${source} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA1 digest "${digests}")
string(SUBSTRING ${digest} 0 12 digest)
file(WRITE Version.inc "\"${RELEASE}+${digest}\"\n")
