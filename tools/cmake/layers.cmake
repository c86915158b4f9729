# Each layer is a folder, with the layers that it may include, and so all that those may. A layer of runner/ is also a
# library, which links them.
set(layers
    "kernels/math:"
    "kernels/device:kernels/math"
    "kernels/grid:kernels/device"
    "kernels/filters:kernels/device"
    "kernels/codec:kernels/filters"
    "kernels/objects:kernels/filters"
    "kernels/heat:kernels/grid"
    "kernels/conduction:kernels/grid"
    "runner/base:kernels/device"
    "runner/formats:runner/base,kernels/codec"
    "runner/config:runner/base"
    "runner/ranks:runner/base"
    "runner/store:runner/config"
    "runner/report:runner/store,runner/formats"
    "runner/job:runner/report,runner/ranks"
    "runner/jobs/simulation:runner/job,kernels/grid"
    "runner/jobs/heat:runner/jobs/simulation,kernels/heat"
    "runner/jobs/conduction:runner/jobs/simulation,kernels/conduction"
    "runner/jobs/image:runner/job,kernels/objects"
    "runner/engine:runner/jobs/heat,runner/jobs/conduction,runner/jobs/image"
    "runner/cli:runner/engine")

# Outside runner/jobs, only these may include its files.
set(files_that_know_kinds runner/engine/kinds.cpp runner/cli/describing_commands.cpp)

# Sets `layer`, and `uses` to the list after its colon.
macro(read_layer entry)
  string(REGEX REPLACE "[:,]" ";" uses "${entry}")
  list(POP_FRONT uses layer)
endmacro()
