; The world in which Cornell's Tell Me Dave demonstrations were recorded.
;
; It has four oddities: the robot stays near all that it has moved to, a released thing is nowhere,
; lifting a thing detaches what lay on or in it, and pouring into a vessel does not drain the source.
(define (domain cornell)
  (:requirements :adl)
  (:predicates
    ; What actions change.
    (near ?x) (grasping ?x) (on ?x ?y) (in ?x ?y) (stowed ?x) (opened ?x) (running ?x)
    (has ?x ?substance) (carries ?spoon ?substance) (loud ?x) (tuned ?x ?channel)
    ; What things are.
    (thing ?x) (graspable ?x) (surface ?x) (container ?x) (vessel ?x) (pourable ?x)
    (addable ?x) (squeezable ?x) (scooper ?x) (scoopable ?x) (disc ?x) (player ?x)
    (openable ?x) (knob ?x) (button ?x)
    ; How they belong together.
    (worked-at ?part ?whole) (door-of ?door ?container) (switches ?control ?device)
    (louder ?button ?device) (quieter ?button ?device) (retunes ?button ?device ?from ?to)
    (source-of ?x ?substance) (portion-of ?x ?substance)
    (tap-of ?basin ?substance) (dispenser-of ?device ?substance))

  (:action moveto
    :parameters (?x)
    :precondition (thing ?x)
    :effect (near ?x))

  (:action grasp
    :parameters (?x)
    :precondition (and
      (graspable ?x)
      (forall (?c) (imply (and (container ?c) (openable ?c) (in ?x ?c))
        (exists (?d) (and (door-of ?d ?c) (opened ?d)))))
      (near ?x))
    :effect (and
      (grasping ?x) (not (near ?x)) (not (stowed ?x))
      (forall (?y) (when (and (on ?x ?y) (not (= ?x ?y))) (not (on ?x ?y))))
      (forall (?y) (when (and (in ?x ?y) (not (= ?x ?y))) (not (in ?x ?y))))
      (forall (?y) (when (and (on ?y ?x) (graspable ?y) (not (= ?x ?y))) (not (on ?y ?x))))
      (forall (?y) (when (and (in ?y ?x) (graspable ?y) (not (= ?x ?y))) (not (in ?y ?x))))))

  (:action release
    :parameters (?x)
    :precondition (grasping ?x)
    :effect (not (grasping ?x)))

  (:action keep-on
    :parameters (?x ?y)
    :precondition (and (surface ?y) (not (= ?x ?y)) (grasping ?x) (near ?y))
    :effect (and
      (on ?x ?y) (not (grasping ?x))
      (forall (?s) (when (and (tap-of ?y ?s) (pourable ?x) (running ?y)) (has ?x ?s)))))

  (:action keep-in
    :parameters (?x ?y)
    :precondition (and
      (container ?y) (not (= ?x ?y)) (grasping ?x) (near ?y)
      (imply (openable ?y) (exists (?d) (and (door-of ?d ?y) (opened ?d)))))
    :effect (and (in ?x ?y) (stowed ?x) (not (grasping ?x))))

  (:action turn
    :parameters (?k)
    :precondition (and
      (knob ?k)
      (forall (?w) (imply (worked-at ?k ?w)
        (and (imply (graspable ?w) (grasping ?w)) (or (graspable ?w) (near ?w)))))
      (forall (?v ?d) (imply (and (switches ?k ?v) (door-of ?d ?v)) (not (opened ?d)))))
    :effect (and
      (forall (?v) (when (and (switches ?k ?v) (not (running ?v))) (running ?v)))
      (forall (?v) (when (and (switches ?k ?v) (running ?v)) (not (running ?v))))
      (forall (?v ?s ?x)
        (when (and (switches ?k ?v) (tap-of ?v ?s) (on ?x ?v) (pourable ?x) (not (running ?v)))
          (has ?x ?s)))))

  (:action press
    :parameters (?b)
    :precondition (and
      (button ?b)
      (forall (?w) (imply (worked-at ?b ?w)
        (and (imply (graspable ?w) (grasping ?w)) (or (graspable ?w) (near ?w)))))
      (forall (?v ?d) (imply (and (switches ?b ?v) (door-of ?d ?v)) (not (opened ?d)))))
    :effect (and
      (forall (?v) (when (and (switches ?b ?v) (not (running ?v))) (running ?v)))
      (forall (?v) (when (and (switches ?b ?v) (running ?v)) (not (running ?v))))
      (forall (?v ?s ?x)
        (when (and (switches ?b ?v) (tap-of ?v ?s) (on ?x ?v) (pourable ?x) (not (running ?v)))
          (has ?x ?s)))
      (forall (?v ?s ?x)
        (when (and (switches ?b ?v) (dispenser-of ?v ?s) (grasping ?x) (pourable ?x)
                   (not (running ?v)))
          (has ?x ?s)))
      (forall (?v) (when (and (louder ?b ?v) (running ?v)) (loud ?v)))
      (forall (?v) (when (and (quieter ?b ?v) (running ?v)) (not (loud ?v))))
      (forall (?v ?from ?to) (when (and (retunes ?b ?v ?from ?to) (running ?v) (tuned ?v ?from))
        (and (not (tuned ?v ?from)) (tuned ?v ?to))))))

  (:action open
    :parameters (?d)
    :precondition (and
      (exists (?c) (door-of ?d ?c))
      (forall (?w) (imply (door-of ?d ?w)
        (and (imply (graspable ?w) (grasping ?w)) (or (graspable ?w) (near ?w)))))
      (not (opened ?d)))
    :effect (and (opened ?d) (forall (?c) (when (door-of ?d ?c) (not (running ?c))))))

  (:action close
    :parameters (?d)
    :precondition (and
      (forall (?w) (imply (door-of ?d ?w)
        (and (imply (graspable ?w) (grasping ?w)) (or (graspable ?w) (near ?w)))))
      (opened ?d))
    :effect (not (opened ?d)))

  (:action wait
    :parameters ()
    :precondition (and)
    :effect (and))

  (:action scoop
    :parameters (?spoon ?x)
    :precondition (and
      (scooper ?spoon) (scoopable ?x) (imply (graspable ?x) (grasping ?x))
      (or (graspable ?x) (near ?x)) (grasping ?spoon))
    :effect (forall (?s) (when (source-of ?x ?s) (carries ?spoon ?s))))

  (:action add
    :parameters (?x ?y)
    :precondition (and
      (addable ?x) (vessel ?y) (not (= ?x ?y)) (grasping ?x)
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (and
      (in ?x ?y) (not (grasping ?x))
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s)))))

  ; Empties the spoon in hand. `?x` stands for the spoonful, and is never grasped itself.
  (:action add-portion
    :parameters (?x ?y)
    :precondition (and
      (vessel ?y)
      (exists (?s) (portion-of ?x ?s))
      (forall (?s) (imply (portion-of ?x ?s)
        (exists (?spoon) (and (scooper ?spoon) (carries ?spoon ?s)))))
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (forall (?s ?spoon)
      (when (and (portion-of ?x ?s) (scooper ?spoon) (carries ?spoon ?s))
        (and (has ?y ?s) (not (carries ?spoon ?s))))))

  ; The same, in a room that has no object for the spoonful.
  (:action place
    :parameters (?spoon ?y)
    :precondition (and
      (scooper ?spoon) (vessel ?y) (grasping ?spoon)
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (forall (?s)
      (when (and (carries ?spoon ?s) (not (exists (?x) (portion-of ?x ?s))))
        (and (has ?y ?s) (not (carries ?spoon ?s))))))

  (:action pour
    :parameters (?x ?y)
    :precondition (and
      (pourable ?x) (vessel ?y) (not (= ?x ?y)) (grasping ?x)
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (and
      (forall (?s) (when (has ?x ?s) (has ?y ?s)))
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s)))))

  (:action pour-out
    :parameters (?x)
    :precondition (and (pourable ?x) (grasping ?x))
    :effect (forall (?s) (when (has ?x ?s) (not (has ?x ?s)))))

  (:action squeeze
    :parameters (?x ?y)
    :precondition (and
      (squeezable ?x) (vessel ?y) (not (= ?x ?y)) (grasping ?x)
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (and
      (forall (?s) (when (has ?x ?s) (has ?y ?s)))
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s)))))

  (:action insert
    :parameters (?x ?y)
    :precondition (and
      (disc ?x) (player ?y) (grasping ?x)
      (imply (graspable ?y) (grasping ?y)) (or (graspable ?y) (near ?y)))
    :effect (and
      (in ?x ?y) (not (grasping ?x))
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s))))))
