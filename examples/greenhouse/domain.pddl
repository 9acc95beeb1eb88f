(define (domain greenhouse)
  (:predicates (plant ?x) (shears ?x) (wilted ?x) (pruned ?x))
  (:action prune
    :parameters (?x ?tool)
    :precondition (and (plant ?x) (shears ?tool) (grasping ?tool) (near ?x))
    :effect (pruned ?x))
  (:action irrigate
    :parameters (?x ?can)
    :precondition (and (plant ?x) (pourable ?can) (has ?can Water) (grasping ?can) (near ?x))
    :effect (and (not (wilted ?x)) (not (has ?can Water)))))
