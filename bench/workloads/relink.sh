#!/bin/sh
# Links all of libstdc++ with gold, again and again: many short processes of a real C++ program.
set -e
archive=$(g++ -print-file-name=libstdc++.a)
out=$(mktemp)
trap 'rm -f "$out"' EXIT
for _ in $(seq "$1"); do
    gcc -fuse-ld=gold -shared -Wl,--icf=all,--whole-archive "$archive" -Wl,--no-whole-archive -o "$out"
done
