// SPDX-License-Identifier: GPL-2.0
/*
 * usage: make_loader OBJECT
 *
 * Part of the build.  It prints a header with libbpf's loader for a BPF object, as
 * `bpftool gen skeleton -L` does.  That output suits only bpftool's own copy of libbpf,
 * and does not compile with Debian 12's libbpf-dev.
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

static void print_bytes(const char *name, const unsigned char *bytes, size_t count)
{
	size_t i;

	printf("static const unsigned char %s[] __attribute__((aligned(8))) = {", name);
	for (i = 0; i < count; i++)
		printf("%s%u,", i % 32 ? "" : "\n", bytes[i]);
	puts("\n};");
}

/* The loader puts each descriptor here, in this order. */
static void print_context(struct bpf_object *object)
{
	struct bpf_program *program;
	struct bpf_map *map;

	puts("struct loader_context {\n\tstruct bpf_loader_ctx ctx;");
	for (map = NULL; (map = bpf_object__next_map(object, map));)
		printf("\tstruct bpf_map_desc %s;\n", bpf_map__is_internal(map) ?
							      strrchr(bpf_map__name(map), '.') + 1 :
							      bpf_map__name(map));
	for (program = NULL; (program = bpf_object__next_program(object, program));)
		printf("\tstruct bpf_prog_desc %s;\n", bpf_program__name(program));
	puts("};");
}

int main(int argc, char **argv)
{
	struct gen_loader_opts loader = { .sz = sizeof(loader) };
	struct bpf_object *object = argc == 2 ? bpf_object__open(argv[1]) : NULL;

	/* After the first call, the second only records what it would ask of the kernel. */
	if (!object || bpf_object__gen_loader(object, &loader) || bpf_object__load(object))
		errx(1, "cannot make a loader");
	puts("#include <bpf/skel_internal.h>");
	print_context(object);
	print_bytes("loader_data", (const void *)loader.data, loader.data_sz);
	print_bytes("loader_instructions", (const void *)loader.insns, loader.insns_sz);
	return !!fclose(stdout);
}
