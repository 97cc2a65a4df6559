# SPDX-License-Identifier: GPL-2.0
#
# The top Makefile's targets for Documentation/install.rst

PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system

# Other folders' Makefiles would take a relative one as their own.
destdir = $(if $(filter-out /%,$(firstword $(DESTDIR))),$(CURDIR)/)$(DESTDIR)
share = $(destdir)$(PREFIX)/share
completion = $(share)/bash-completion/completions/sockgen
service = $(destdir)$(UNITDIR)/sockgen.service
release = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)
modules = $(destdir)/lib/modules/$(or $(release),$(error There are no kernel headers in $(KDIR)))
# Whoever fills a DESTDIR with a kernel too wants its index; a packager does not.
depmod = test ! -e "$(modules)/modules.order" || \
	PATH="$$PATH:/usr/sbin:/sbin" depmod -b "$(destdir)/" $(release)

absolute-prefix:
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX is '$(PREFIX)'; it must begin with /))

man: tools
	@test "$(NEEDS)" = no || scripts/need.sh man
	@$(RM) -r build/man
	@PYTHONDONTWRITEBYTECODE=1 sphinx-build -q -W -b man -c packaging/man -d build/doctrees -E \
		Documentation build/man

install: absolute-prefix man
	$(MAKE) -C tools install DESTDIR="$(destdir)" PREFIX="$(PREFIX)"
	for page in build/man/*; do \
		install -D -m 644 -t "$(share)/man/man$${page##*.}" $$page || exit; done
	ln -sf sockgen.1 "$(share)/man/man1/sockgen-bisect.1"
	install -D -m 644 packaging/completion.sh "$(completion)"
	sed 's|@BINDIR@|$(PREFIX)/bin|' packaging/sockgen.service.in | \
		install -D -m 644 /dev/stdin "$(service)"

uninstall: absolute-prefix
	$(RM) "$(destdir)$(PREFIX)/bin/sockgen" "$(destdir)$(PREFIX)/bin/sockgen-bisect"
	$(RM) "$(destdir)$(PREFIX)/bin/sockgen-static"
	$(RM) "$(share)"/man/man?/sockgen.? "$(share)"/man/man?/sockgen-*.?
	$(RM) "$(completion)" "$(service)"
	$(RM) -r "$(share)/sockgen"

# kbuild leaves depmod out where the headers have no System.map, as Debian's have not.
modules_install: module
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH="$(destdir)" INSTALL_MOD_DIR=updates \
		DEPMOD=true modules_install
	$(depmod)

modules_uninstall:
	$(RM) "$(modules)"/updates/sockgen.ko*
	$(depmod)

static:
	@$(MAKE) -s -C tools static

deb:
	@scripts/need.sh tool man deb
	@packaging/deb.sh

.PHONY: absolute-prefix man install uninstall modules_install modules_uninstall static deb
