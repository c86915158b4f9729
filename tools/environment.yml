# The compiler and libraries that tools/run and tools/test install. Editing this file rebuilds
# the environment on the next call.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.28  # so that bundles start on clusters with an older glibc
  - cmake=4.4.4
  - ninja=1.13.2
  - cuda-version=13.0
  - cuda-nvcc=13.0.88
  - cuda-cudart-static=13.0.96
  - libnvjpeg-dev=13.0.1.86
  - yaml-cpp=0.8.0
  - openimageio=2.5.18.0
  - libwebp=1.6.0
  - libjpeg-turbo=3.2.0
  - libpng=1.6.59
  - giflib=5.2.2
  - libheif=1.19.7
  - lcms2=2.19.1
  - pugixml=1.15
  - hdf5=2.2.0
  - zlib=1.3.2
  - libdeflate=1.25
  - spdlog=1.17.0
  - fmt=12.1.0
  - utfcpp=4.09
  - cli11=2.7.2
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - tbb-devel=2023.1.0
  - doctest=2.5.2
  # Outside readers and references for the tests.
  - python=3.13
  - pytest=9.1.1
  - h5py=3.16.0
  - h5netcdf=1.8.1
  - xarray=2026.9.0
  - scipy=1.18.1
  - pillow=12.3.0
  - scikit-image=0.26.0
  - jsonschema=4.26.0
  - pyyaml=6.0.3
