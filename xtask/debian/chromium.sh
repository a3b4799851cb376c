#!/bin/sh
# chromium.sh ROOT
#
# Runs inside a Debian system that the host sees as the folder ROOT. Installs Chromium there, and writes ROOT/chromium,
# which starts it from the host with Debian's loader and libraries, for any user.
set -eu
root=$1

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends chromium patchelf

loader=$(readlink -f "$(patchelf --print-interpreter /bin/sh)")
libraries=$root$(dirname "$loader")
patchelf --set-interpreter "$root$loader" /usr/lib/chromium/chromium /usr/lib/chromium/chrome_crashpad_handler

# Ubuntu allows the sandbox only to browsers that it knows. This one opens nothing but the tests' own pages.
cat >/chromium <<END
#!/bin/sh
export LD_LIBRARY_PATH="$libraries:$libraries/pulseaudio" FONTCONFIG_SYSROOT="$root"
exec "$root/usr/lib/chromium/chromium" --no-sandbox "\$@"
END
chmod +x /chromium
