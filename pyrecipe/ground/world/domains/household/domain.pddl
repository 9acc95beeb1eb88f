; A robot with two hands in a room of a house. The simulator and the planner both read this file,
; and domain.toml says how its atoms and actions are spelled in records.
;
; There are no amounts and there is no clock: a device acts at once, and a thing stays as it is left.
; The planner meets conditions in the order in which they are written, so `near` comes last.
(define (domain household)
  (:requirements :adl)
  (:constants Floor Water)
  (:predicates
    ; What actions change.
    (near ?x) (grasping ?x) (on ?x ?y) (in ?x ?y) (opened ?x) (running ?x)
    (has ?x ?substance) (carries ?spoon ?substance) (loud ?x) (tuned ?x ?channel)
    (hot ?x) (cold ?x) (clean ?x) (dirty ?x) (sliced ?x)
    (within ?x ?y) ; ?x is ?y, or lies on or in it at any depth
    ; What things are.
    (thing ?x) (graspable ?x) (surface ?x) (container ?x) (vessel ?x) (pourable ?x) (addable ?x)
    (squeezable ?x) (seasoning ?x) (scooper ?x) (scoopable ?x) (sliceable ?x) (blade ?x) (disc ?x)
    (player ?x) (remote ?x) (openable ?x) (drain ?x) (basin ?x) (washer ?x) (cooler ?x) (cooker ?x)
    (flat ?x) (hollow ?x) (hob ?x) (cookware ?x) (kettle ?x) (toaster ?x)
    ; How they belong together.
    (worked-at ?control ?whole) (door-of ?door ?container) (switches ?control ?device)
    (adjusts ?control ?device) (louder ?control ?device) (quieter ?control ?device)
    (retunes ?control ?device ?from ?to)
    (source-of ?x ?substance) (tap-of ?device ?substance) (dispenser-of ?device ?substance))

  ; Nothing that is shut in can be approached, so whatever the robot is near is within reach.
  (:action moveto
    :parameters (?x)
    :precondition (and
      (thing ?x)
      (forall (?c) (imply (and (within ?x ?c) (container ?c) (openable ?c))
        (imply (exists (?m) (and (within ?x ?m) (in ?m ?c)))
          (exists (?d) (and (door-of ?d ?c) (opened ?d)))))))
    :effect (and
      (near ?x)
      (forall (?y) (when (and (near ?y) (not (= ?x ?y))) (not (near ?y))))))

  ; What lies on or in ?x comes with it. The robot is left near the place that ?x was in.
  (:action grasp
    :parameters (?x)
    :precondition (and
      (graspable ?x) (not (grasping ?x))
      (forall (?a ?b) (imply (and (grasping ?a) (grasping ?b)) (= ?a ?b)))
      (near ?x))
    :effect (and
      (grasping ?x) (not (near ?x))
      (forall (?y) (when (on ?x ?y) (and (not (on ?x ?y)) (near ?y))))
      (forall (?y) (when (in ?x ?y) (and (not (in ?x ?y)) (near ?y))))
      (forall (?w ?z) (when (and (within ?w ?x) (within ?x ?z) (not (= ?x ?z)))
        (not (within ?w ?z))))
      (forall (?y ?s)
        (when (and (source-of ?x ?s) (in ?x ?y)
                   (not (exists (?o) (and (source-of ?o ?s) (not (= ?o ?x)) (in ?o ?y)))))
          (not (has ?y ?s))))))

  (:action switch
    :parameters (?c ?v)
    :precondition (and
      (switches ?c ?v)
      (forall (?d) (imply (and (door-of ?d ?v) (container ?v)) (not (opened ?d))))
      (forall (?w) (imply (worked-at ?c ?w) (and
        (imply (remote ?w) (grasping ?w))
        (or (near ?w) (near ?c) (and (graspable ?w) (grasping ?w)))))))
    :effect (and
      (when (running ?v) (not (running ?v)))
      (when (not (running ?v)) (running ?v))
      (when (and (kettle ?v) (not (running ?v))) (and (hot ?v) (not (cold ?v))))
      (forall (?x) (when (and (hob ?v) (cookware ?x) (on ?x ?v) (not (running ?v)))
        (and (hot ?x) (not (cold ?x)))))
      (forall (?x ?m)
        (when (and (cooker ?v) (within ?x ?m) (graspable ?m) (in ?m ?v) (not (running ?v)))
          (and (hot ?x) (not (cold ?x)))))
      (forall (?x ?m)
        (when (and (hob ?v) (cookware ?m) (not (vessel ?x)) (within ?x ?m) (on ?m ?v)
                   (not (running ?v)))
          (and (hot ?x) (not (cold ?x)))))
      (forall (?x) (when (and (toaster ?v) (not (vessel ?x)) (within ?x ?v) (not (running ?v)))
        (and (hot ?x) (not (cold ?x)))))
      ; A vessel that holds anything but water does not get clean.
      (forall (?x)
        (when (and (basin ?v) (graspable ?x)
                   (forall (?s) (imply (and (vessel ?x) (has ?x ?s)) (= ?s Water)))
                   (within ?x ?v) (not (running ?v)))
          (and (clean ?x) (not (dirty ?x)))))
      (forall (?x)
        (when (and (washer ?v) (graspable ?x)
                   (forall (?s) (imply (and (vessel ?x) (has ?x ?s)) (= ?s Water)))
                   (in ?x ?v) (not (running ?v)))
          (and (clean ?x) (not (dirty ?x)))))
      (forall (?x ?s)
        (when (and (tap-of ?v ?s) (pourable ?x) (vessel ?x) (within ?x ?v) (not (running ?v)))
          (has ?x ?s)))
      (forall (?x ?s)
        (when (and (dispenser-of ?v ?s) (pourable ?x) (vessel ?x) (grasping ?x) (not (running ?v)))
          (has ?x ?s)))))

  (:action keep-on
    :parameters (?x ?y)
    :precondition (and
      (or (surface ?y) (flat ?y)) (graspable ?x) (not (= ?x ?y)) (not (within ?y ?x)) (grasping ?x)
      (or (= ?y Floor) (near ?y) (and (graspable ?y) (grasping ?y))))
    :effect (and
      (on ?x ?y) (not (grasping ?x))
      (forall (?w ?z) (when (and (within ?w ?x) (within ?y ?z)) (within ?w ?z)))
      (forall (?w) (when (and (hob ?y) (cookware ?x) (within ?w ?x) (running ?y))
        (and (hot ?w) (not (cold ?w)))))
      (when (and (basin ?y) (forall (?s) (imply (and (vessel ?x) (has ?x ?s)) (= ?s Water)))
                 (running ?y))
        (and (clean ?x) (not (dirty ?x))))
      (forall (?s) (when (and (tap-of ?y ?s) (pourable ?x) (vessel ?x) (running ?y)) (has ?x ?s)))))

  (:action keep-in
    :parameters (?x ?y)
    :precondition (and
      (or (container ?y) (and (addable ?x) (not (seasoning ?x)) (vessel ?y))
          (and (hollow ?y) (not (seasoning ?x))) (and (disc ?x) (player ?y)))
      (graspable ?x) (not (= ?x ?y)) (not (within ?y ?x)) (grasping ?x)
      (imply (and (container ?y) (openable ?y)) (exists (?d) (and (door-of ?d ?y) (opened ?d))))
      (or (near ?y) (and (graspable ?y) (grasping ?y))))
    :effect (and
      (in ?x ?y) (not (grasping ?x))
      (forall (?w ?z) (when (and (within ?w ?x) (within ?y ?z)) (within ?w ?z)))
      (forall (?s)
        (when (and (source-of ?x ?s) (addable ?x) (not (seasoning ?x)) (vessel ?y)) (has ?y ?s)))
      (forall (?s) (when (and (source-of ?x ?s) (disc ?x) (player ?y)) (has ?y ?s)))
      (forall (?v) (when (and (cookware ?y) (not (vessel ?x)) (hob ?v) (on ?y ?v) (running ?v))
        (and (hot ?x) (not (cold ?x)))))
      (when (and (basin ?y) (forall (?s) (imply (and (vessel ?x) (has ?x ?s)) (= ?s Water)))
                 (running ?y))
        (and (clean ?x) (not (dirty ?x))))
      (forall (?s) (when (and (tap-of ?y ?s) (pourable ?x) (vessel ?x) (running ?y)) (has ?x ?s)))))

  (:action adjust
    :parameters (?c ?v)
    :precondition (and
      (adjusts ?c ?v)
      (forall (?w) (imply (worked-at ?c ?w) (and
        (imply (remote ?w) (grasping ?w))
        (or (near ?w) (near ?c) (and (graspable ?w) (grasping ?w)))))))
    :effect (and
      (when (and (louder ?c ?v) (running ?v)) (loud ?v))
      (when (and (quieter ?c ?v) (running ?v)) (not (loud ?v)))
      (forall (?from ?to) (when (and (retunes ?c ?v ?from ?to) (running ?v) (tuned ?v ?from))
        (and (not (tuned ?v ?from)) (tuned ?v ?to))))))

  (:action open
    :parameters (?d)
    :precondition (and
      (exists (?c) (door-of ?d ?c)) (not (opened ?d))
      (forall (?c) (imply (door-of ?d ?c)
        (or (near ?c) (near ?d) (and (graspable ?c) (grasping ?c))))))
    :effect (and
      (opened ?d) (forall (?c) (when (and (door-of ?d ?c) (container ?c)) (not (running ?c))))))

  (:action close
    :parameters (?d)
    :precondition (and
      (exists (?c) (door-of ?d ?c)) (opened ?d)
      (forall (?c) (imply (door-of ?d ?c)
        (or (near ?c) (near ?d) (and (graspable ?c) (grasping ?c))))))
    :effect (and
      (not (opened ?d))
      (forall (?x ?m) (when (and (near ?x) (within ?x ?m) (in ?m ?d)) (not (near ?x))))
      (forall (?x ?m) (when (and (cooler ?d) (within ?x ?m) (in ?m ?d) (not (hot ?x))) (cold ?x)))))

  ; A hot thing takes this long to get cold, and so does any in a fridge with two doors.
  (:action wait
    :parameters ()
    :precondition (and)
    :effect (and
      (forall (?v ?x ?m)
        (when (and (cooler ?v) (within ?x ?m) (graspable ?m) (in ?m ?v)
                   (forall (?d) (imply (door-of ?d ?v) (not (opened ?d)))))
          (and (cold ?x) (not (hot ?x)))))
      (forall (?v ?x)
        (when (and (running ?v) (hob ?v) (within ?x ?v) (graspable ?x))
          (and (hot ?x) (not (cold ?x)))))))

  (:action slice
    :parameters (?x ?k)
    :precondition (and
      (sliceable ?x) (blade ?k) (not (= ?x ?k)) (grasping ?k)
      (or (near ?x) (and (graspable ?x) (grasping ?x))))
    :effect (sliced ?x))

  ; All that ?x holds goes into ?y, with its warmth. A carton or a bottle, which is the source of
  ; its substance, does not run out.
  (:action pour
    :parameters (?x ?y)
    :precondition (and
      (pourable ?x) (vessel ?y) (not (= ?x ?y)) (not (within ?y ?x)) (grasping ?x)
      (or (near ?y) (and (graspable ?y) (grasping ?y))))
    :effect (and
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s)))
      (forall (?s) (when (has ?x ?s) (and (has ?y ?s) (not (has ?x ?s)))))
      (forall (?w) (when (and (in ?w ?x) (addable ?w)) (and (in ?w ?y) (not (in ?w ?x)))))
      (forall (?m ?w) (when (and (in ?m ?x) (addable ?m) (within ?w ?m)) (not (within ?w ?x))))
      (forall (?m ?w ?z) (when (and (in ?m ?x) (addable ?m) (within ?w ?m) (within ?y ?z))
        (within ?w ?z)))
      (when (hot ?x) (and (hot ?y) (not (cold ?y))))
      (when (and (not (hot ?x)) (not (exists (?v) (and (hob ?v) (on ?y ?v) (running ?v)))))
        (not (hot ?y)))
      (when (and (cold ?x) (not (exists (?v) (and (hob ?v) (on ?y ?v) (running ?v))))) (cold ?y))
      (when (not (cold ?x)) (not (cold ?y)))
      (forall (?s) (when (and (has ?x ?s) (not (= ?s Water))) (not (clean ?x))))
      (when (vessel ?x) (and (not (hot ?x)) (not (cold ?x))))))

  ; Down a sink or into a bin. In a room with neither, the floor is the drain.
  (:action pour-out
    :parameters (?x ?d)
    :precondition (and
      (drain ?d) (or (pourable ?x) (vessel ?x)) (not (within ?d ?x)) (grasping ?x)
      (or (= ?d Floor) (near ?d)))
    :effect (and
      (forall (?s) (when (has ?x ?s) (not (has ?x ?s))))
      (forall (?w) (when (and (in ?w ?x) (addable ?w)) (not (in ?w ?x))))
      (forall (?w) (when (and (in ?w ?x) (addable ?w) (container ?d)) (in ?w ?d)))
      (forall (?w) (when (and (in ?w ?x) (addable ?w) (not (container ?d))) (on ?w ?d)))
      (forall (?m ?w) (when (and (in ?m ?x) (addable ?m) (within ?w ?m)) (not (within ?w ?x))))
      (forall (?m ?w ?z) (when (and (in ?m ?x) (addable ?m) (within ?w ?m) (within ?d ?z))
        (within ?w ?z)))
      (forall (?s) (when (and (has ?x ?s) (not (= ?s Water))) (not (clean ?x))))
      (when (vessel ?x) (and (not (hot ?x)) (not (cold ?x))))))

  ; A squeeze of syrup or a shake of salt, which leaves the rest in the bottle.
  (:action dispense
    :parameters (?x ?y)
    :precondition (and
      (or (squeezable ?x) (and (seasoning ?x) (addable ?x)))
      (vessel ?y) (not (= ?x ?y)) (grasping ?x)
      (or (near ?y) (and (graspable ?y) (grasping ?y))))
    :effect (and
      (forall (?s) (when (and (squeezable ?x) (has ?x ?s)) (has ?y ?s)))
      (forall (?s) (when (source-of ?x ?s) (has ?y ?s)))))

  (:action scoop
    :parameters (?spoon ?x)
    :precondition (and
      (scooper ?spoon) (scoopable ?x) (grasping ?spoon)
      (or (near ?x) (and (graspable ?x) (grasping ?x))))
    :effect (forall (?s) (when (source-of ?x ?s) (carries ?spoon ?s))))

  ; Empties a spoon.
  (:action place
    :parameters (?spoon ?y)
    :precondition (and
      (scooper ?spoon) (vessel ?y) (grasping ?spoon)
      (or (near ?y) (and (graspable ?y) (grasping ?y))))
    :effect (forall (?s) (when (carries ?spoon ?s) (and (has ?y ?s) (not (carries ?spoon ?s)))))))
