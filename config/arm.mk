# `make test-arm` cross-compiles the checks that need no PETSc for AArch64, and runs them under emulation.
ARM_CC  ?= aarch64-linux-gnu-gcc
ARM_RUN ?= qemu-aarch64

ARM := $(BUILD)/arm
# The same kernels for this machine, whose bits NEON's must have.
ARM_PEER := $(if $(shell grep -sw avx2 /proc/cpuinfo | grep -wm1 fma),$(ARM)/x86)

ARM_FLAGS   := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Werror -Isrc -O2 -ffp-contract=off -pthread
ARM_INPUTS  := $(wildcard src/kernels/*.h src/kernels/*/*.h src/kernels/cpu/*/*.h $(STANDALONE)/kernels/*/*.h) config/arm.mk
ARM_KERNELS := $(wildcard src/kernels/reference/*.c) src/kernels/cpu/cpu.c src/kernels/cpu/threaded.c
NEON        := $(wildcard src/kernels/cpu/arm/*.c)
NEON_OBJECTS := $(patsubst %.c,$(ARM)/neon/%.o,$(ARM_KERNELS) $(NEON))
PEER_OBJECTS := $(patsubst %.c,$(ARM)/x86/%.o,$(ARM_KERNELS) $(wildcard src/kernels/cpu/x86/*.c))
ARM_TWINS   := twins block_twins
ARM_NUMBERS := SINGLE COMPLEX SINGLE-COMPLEX
ARM_CHECKS  := $(ARM_TWINS:%=test-arm-%) $(addprefix test-arm-numbers-,DOUBLE $(ARM_NUMBERS)) test-arm-mailbox test-arm-sum

.PHONY: test-arm $(ARM_CHECKS)
test-arm: $(ARM_CHECKS)

$(ARM)/neon/%.o: %.c $(ARM_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,CC) $(ARM_CC) $(ARM_FLAGS) -c $< -o $@

$(ARM)/x86/%.o: %.c $(ARM_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,CC) $(CC) $(ARM_FLAGS) -O1 -mavx2 -mfma $(if $(filter %_avx512.c,$<),-mavx512f) -c $< -o $@

$(ARM_TWINS:%=$(ARM)/neon/%): $(ARM)/neon/%: tests/vec/%.c $(NEON_OBJECTS)
	$(call quietly,LD) $(ARM_CC) $(ARM_FLAGS) -I$(STANDALONE)/kernels -static $^ -lm -o $@

$(ARM_TWINS:%=$(ARM)/x86/%): $(ARM)/x86/%: tests/vec/%.c $(PEER_OBJECTS)
	$(call quietly,LD) $(CC) $(ARM_FLAGS) -I$(STANDALONE)/kernels $^ -lm -o $@

$(ARM)/neon/numbers-DOUBLE: $(STANDALONE)/numbers.c $(NEON_OBJECTS)
	$(call quietly,LD) $(ARM_CC) $(ARM_FLAGS) -static $^ -lm -o $@

$(ARM_NUMBERS:%=$(ARM)/neon/numbers-%): $(ARM)/neon/numbers-%: $(STANDALONE)/numbers.c $(ARM_KERNELS) $(NEON) $(ARM_INPUTS)
	@mkdir -p $(@D)
	$(call quietly,LD) $(ARM_CC) $(ARM_FLAGS) $(addprefix -DNODEAWARE_,$(subst -, ,$*)) -static $(filter %.c,$^) -lm -o $@

$(ARM)/neon/protocols: $(wildcard $(STANDALONE)/threads/*.[ch] $(STANDALONE)/threads/base/* src/node/mailbox*.c src/node/*.h) \
  src/node/reduce.c config/arm.mk
	@mkdir -p $(@D)
	$(call quietly,LD) $(ARM_CC) $(THREADS_FLAGS) $(ARM_FLAGS) -static $(filter %.c,$^) -o $@

# arm_expect ARGUMENTS, PATTERN: the first prerequisite must succeed, and print that.
arm_expect = @output=$$(timeout 120 $(ARM_RUN) $< $(1)); status=$$?; echo "$@: $$output"; wanted="$(2)"; \
  [ $$status = 0 ] && case "$$output" in $$wanted) ;; *) echo "expected: $$wanted"; false ;; esac

$(ARM_TWINS:%=test-arm-%): test-arm-%: $(ARM)/neon/% $(if $(ARM_PEER),$(ARM_PEER)/%)
	$(call arm_expect,,NEON agrees$(if $(ARM_PEER),$$($(ARM_PEER)/$* | sed 's/^AVX.* agrees//'),*))

$(filter test-arm-numbers-%,$(ARM_CHECKS)): test-arm-%: $(ARM)/neon/%
	$(call arm_expect,,NEON agrees)

test-arm-mailbox test-arm-sum: test-arm-%: $(ARM)/neon/protocols
	$(call arm_expect,$*,all checks passed)
