# Builds and runs the examples as another project would. Run with -D SOURCE, BUILD and WAY.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(work ${BUILD}/tests/package/${WAY})
file(REMOVE_RECURSE ${work})

if(WAY STREQUAL "installed")
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix)
  run(${work}/prefix/bin/levee --version)
  set(project -S ${SOURCE}/examples -DCMAKE_PREFIX_PATH=${work}/prefix)
else()
  # A repository of its own, so that what is fetched is the working tree.
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/cmake ${SOURCE}/include ${SOURCE}/src ${SOURCE}/web
       DESTINATION ${work}/origin)
  set(git git -C ${work}/origin -c user.name=test -c user.email=test@example.invalid)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add .)
  run(${git} commit --quiet --no-gpg-sign --message=snapshot)
  set(project -S ${SOURCE}/tests/package/fetching -DLEVEE_URL=file://${work}/origin)
  if(WAY STREQUAL "fetched_bare")
    foreach(package SQLite3 fmt tomlplusplus nlohmann_json Boost CURL OpenSSL PkgConfig)
      list(APPEND project -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON)
    endforeach()
    list(APPEND project -DEXAMPLE=local_cache -DLIBRARY=levee::local)
  else()
    list(APPEND project -DEXAMPLE=own_loader -DLIBRARY=levee::levee)
  endif()
endif()

run(${CMAKE_COMMAND} ${project} -B ${work}/build -G Ninja)
run(${CMAKE_COMMAND} --build ${work}/build)
run(${CMAKE_CTEST_COMMAND} --test-dir ${work}/build --output-on-failure --no-tests=error)
