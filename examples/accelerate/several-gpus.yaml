compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16  # fp16 on GPUs older than Ampere
num_machines: 1
num_processes: 2  # one for each GPU
machine_rank: 0
main_process_ip: 127.0.0.1
use_cpu: false
