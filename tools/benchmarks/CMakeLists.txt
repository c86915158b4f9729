add_executable(halo_costs halo_costs.cpp)
target_link_libraries(halo_costs PRIVATE gridkiln_kernels)

if(has_cuda)
  add_executable(textbook_heat textbook_heat.cu)
  target_link_libraries(textbook_heat PRIVATE gridkiln_kernels)
  add_executable(filter_kernels filter_kernels.cu)
  target_link_libraries(filter_kernels PRIVATE gridkiln_kernels)
endif()
