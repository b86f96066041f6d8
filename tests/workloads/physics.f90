! physics STEPS: a module procedure under an OpenMP loop.
module solver
contains
  subroutine relax(column)
    real(8), intent(inout) :: column(:)
    column = sqrt(column + sin(column)**2)
  end subroutine
end module

program physics
  use solver
  real(8), save :: field(2000, 200) = 2
  character(16) :: word
  integer :: steps, step, j
  call get_command_argument(1, word)
  read (word, *) steps
  do step = 1, steps
    !$omp parallel do num_threads(2)
    do j = 1, 200
      call relax(field(:, j))
    end do
  end do
  print *, field(1, 1)
end program
