# shellcheck shell=bash
# Sourced by tools/bundle and by `cmake --install`: copies the shared libraries that a program needs.

# The C library and the NVIDIA driver belong to the machine that runs the program.
list_libraries() {
  ldd "$1" | awk '$3 ~ /^\// { print $3 }' |
    grep -v -E '/(libc|libm|libmvec|libdl|librt|libpthread|libresolv|libutil|libcuda)\.so'
}

# Some of the codecs are under the GPL, so each library's package, licence and notices go with it.
copy_notices() {
  local library=$1 to=$2 owners=$3 record package
  record=$(grep -m 1 -F ":\"lib/${library##*/}\"" <<<"$owners" || true)
  record=${record%:*}
  if [[ -n $record ]]; then
    package=$(basename "$record" .json)
    field() { sed -n "s/^ *\"$1\": \"\(.*\)\",\?$/\1/p" "$record" | head -n 1; }
    echo "${library##*/}: $package, $(field license)" >>"$to/README"
    if [[ -d $(field extracted_package_dir)/info/licenses ]]; then cp -rT "$(field extracted_package_dir)/info/licenses" "$to/$package"; fi
  elif package=$(dpkg-query --search "*/${library##*/}" 2>/dev/null | head -n 1); then
    echo "${library##*/}: ${package%%:*}" >>"$to/README"
    cp "/usr/share/doc/${package%%:*}/copyright" "$to/${package%%:*}"
  fi
}

# Writes the libraries of PROGRAM to FOLDER with the tool STRIP, and their notices to FOLDER/licenses.
copy_libraries() {
  local program=$1 folder=$2 strip=$3 libraries library owners
  mapfile -t libraries < <(list_libraries "$program")
  owners=$(grep -s -o -H '"lib/lib[^/"]*"' "${libraries[0]%/*}"/../conda-meta/*.json || true)
  mkdir -p "$folder/licenses"
  : >"$folder/licenses/README"
  for library in "${libraries[@]}"; do
    # A job may be running from an earlier installation, so its files are replaced and never overwritten.
    "$strip" --strip-debug -o "$folder/.part" "$library"
    mv "$folder/.part" "$folder/${library##*/}"
    copy_notices "$library" "$folder/licenses" "$owners"
  done
}
