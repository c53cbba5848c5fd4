# Builds Gyre from conda-forge. See docs/installing.md.
name: gyre
channels:
  - conda-forge
dependencies:
  # Building. The ANTLR tool and its runtime must have the same version.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - c-compiler
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - pip
  - pkg-config
  - scikit-build-core>=1.0
  # Libraries
  - cli11
  - expat
  - fmt<11
  - libboost-devel>=1.81
  - libdeflate
  - libedit
  - libffi
  - libparquet>=21
  - libsqlite
  - libunistring
  - libxml2-devel
  - llvmdev=19.1
  - nlohmann_json
  - openmpi=4.1
  - re2
  - tbb-devel
  - utfcpp=3.2
  - xxhash
  - zlib
  - zstd
  # The Python package, the farm and the tests
  - cryptography
  - distributed
  - doctest
  - numpy
  - python=3.12
  - tqdm
