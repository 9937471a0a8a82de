# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash source-path=SCRIPTDIR
# All of the test bed, for the commands in scripts/.

. "${BASH_SOURCE%/*}/host.sh"
. "${BASH_SOURCE%/*}/roots.sh"
. "${BASH_SOURCE%/*}/debug-kernel.sh"
. "${BASH_SOURCE%/*}/build.sh"
. "${BASH_SOURCE%/*}/guest.sh"
. "${BASH_SOURCE%/*}/demo.sh"
. "${BASH_SOURCE%/*}/bench.sh"
