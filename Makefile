# Each target sets up what it needs in a virtual environment, and changes nothing outside it.
PYTHON ?= python3

# With ROS sourced, use it and the system's NumPy and OpenCV. Otherwise take ROS from wheels.
ifeq ($(shell $(PYTHON) -c "import rclpy" 2>/dev/null && echo $$ROS_DISTRO),)
VENV ?= .venv
ROS_WHEELS = -r .ci/kilted.txt
else
VENV ?= .venv-$(ROS_DISTRO)
VENV_OPTIONS = --system-site-packages
endif

.PHONY: demo test lint

demo: $(VENV)/.demo
	$(VENV)/bin/python -m benchmarks.node_demo $(ARGS)

# ROS installs pytest plugins that fit only its own pytest.
test: $(VENV)/.test
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(VENV)/bin/python -m pytest $(ARGS)

lint: $(VENV)/.lint
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	@touch $(VENV)/COLCON_IGNORE

$(VENV)/.demo $(VENV)/.test: $(VENV)/.%: setup.py .ci/kilted.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable ".[$*]" $(ROS_WHEELS)
	@touch $@

$(VENV)/.lint: .ci/lint.txt | $(VENV)/.test
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
