#!/usr/bin/env bash
# Runs the Java examples against the finished jars. Takes the path of the shared library.
set -euo pipefail
library=$1
jar=target/jars/seqlattice.jar
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT

# expect WORDS COMMAND...: the command prints the words, and the JVM warns of nothing.
expect() {
    local printed
    printed=$("${@:2}" 2>&1) || true
    [[ $printed == *"$1"* && $printed != *WARNING* ]] || { printf 'expected "%s" from %s, got:\n%s\n' "$1" "${*:2}" "$printed"; exit 1; }
}

javac -Xlint:all -Werror -encoding UTF-8 -cp $jar -d "$classes" examples/java/JniExample.java
access=$(java --enable-native-access=ALL-UNNAMED -version >/dev/null 2>&1 && echo --enable-native-access=ALL-UNNAMED || true)
expect 'entropy of the path = 1.2' java -Xcheck:jni $access -cp "$jar:$classes" JniExample
echo 'The JNI example passed.'

mallet=$jar:target/jars/seqlattice-mallet.jar:$(<java/mallet/target/classpath)
javac -Xlint:all,-path -Werror -cp "$mallet" -d "$classes" examples/java/MalletExample.java
expect '8 labelled sequences: CONVERGED' java $access -cp "$mallet:$classes" MalletExample examples/data/tagging/{train,test}.txt
echo 'The MALLET example passed.'

# The Spark module's tests run the Java in its page.
everything=$PWD/$jar:$PWD/target/jars/seqlattice-parma.jar:$PWD/java/parma-signatures/target/classes
everything+=:$PWD/target/jars/seqlattice-mallet.jar:$(<java/mallet/target/classpath):$classes
javac -Xlint:all,-path -Werror -cp "$everything" -d "$classes" $(find tests/java -name '*.java')
mapfile -t pages < <(find "$PWD/README.md" "$PWD/docs" -name '*.md' ! -name spark.md)
(cd "$classes" && expect 'every block ran' java $access -cp "$everything" Manual "${pages[@]}")
echo 'The Java in the manual passed.'

if ! jdk=$(scripts/panama-jdk); then
    echo 'Skipped the Panama example: it needs JDK 22 or later. Set PANAMA_JDK to the home of one.'
    [[ -z ${CI:-} ]]
    exit
fi
"$jdk/bin/javac" -Xlint:all -Werror -d "$classes" examples/java/PanamaExample.java
panama=("$jdk/bin/java" --enable-native-access=ALL-UNNAMED -cp "$classes" PanamaExample "$library")
expect 'paths = 1.386294361119' "${panama[@]}"
expect 'refused: xis[0][0][0] is NaN' "${panama[@]}"
echo 'The Panama example passed.'

as_module=(--module-path "$jar" --add-modules org.seqlattice -cp "$classes" JniExample)
expect 'entropy of the path' "$jdk/bin/java" --enable-native-access=org.seqlattice "${as_module[@]}"
if "$jdk/bin/java" --illegal-native-access=deny -version >/dev/null 2>&1; then
    expect 'Pass --enable-native-access=org.seqlattice' "$jdk/bin/java" --illegal-native-access=deny "${as_module[@]}"
fi
echo 'The jar works as a module.'
