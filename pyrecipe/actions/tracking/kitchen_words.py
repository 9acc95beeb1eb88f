"""The English words that ingredient tracking goes by. Nouns are singular. Model-labelled."""

from pyrecipe.text.english.word_lists import word_set

# What a verb does with its foods. Any other verb leaves them where they are.
ADDING = word_set("""add pour sprinkle season top garnish drizzle dust coat brush baste dot dredge
    scatter spread smear rub fill stuff flavor flavour sweeten thicken thin moisten dilute deglaze
    decorate frost ice glaze dress salt pepper incorporate layer cover fold throw splash dab douse
    slather strew serve dip roll squeeze""")
MIXING = word_set("""mix combine whisk beat whip cream blend stir toss sift knead dissolve process
    puree pulse shake marinate soak work emulsify blitz mash make prepare""")
MOVING = word_set("""put place transfer return arrange lay drop spoon ladle scoop set turn tip pack
    press pipe slide plunge immerse submerge nestle move pile measure empty dump invert""")
COOKING = word_set("""heat melt warm boil simmer cook fry saute brown sear sweat bake roast grill
    broil toast steam stew poach braise scald blanch parboil microwave reheat caramelize bring""")
PARTING = word_set("remove take lift discard drain skim")
CUTTING = word_set("""chop cut slice dice mince grate shred peel pare core seed trim halve quarter
    cube crush crumble grind pound wash rinse clean scrub pat dry separate break crack zest juice
    julienne tear split bone skin debone devein stem pit score prick carve pick wipe""")
READYING = word_set("preheat grease line oil butter flour spray light sterilize")

# Adding verbs whose patient is what is added to: "season the chicken".
HANDLING = word_set("cover fold serve dip roll squeeze fill stuff coat frost ice season")
WASHING = word_set("wash rinse scrub")
STIRRING_IN = word_set("stir toss work")  # With no place named, these go on in the same vessel.
FRYING = word_set("fry saute brown sear sweat cook")
WARMING = word_set("heat preheat melt warm")
SHAPING = word_set("form shape roll cut divide make mold mould slice press pat")
ADJUSTING = word_set("reduce lower decrease increase raise adjust turn")

# The states that belong to what is added, and not to what it joins.
LOCAL_STATES = ("shape:", "cleanliness:", "temperature:cold")

MEASURES = word_set("""cup cupful tablespoon tablespoonful tbsp tbs tbl tb teaspoon teaspoonful tsp
    spoon spoonful dessertspoon dessertspoonful saltspoon saltspoonful g gr gram gramme kg kilo
    kilogram mg ml cl dl l liter litre milliliter oz ounce fl fluid lb pound pint pt quart qt gallon
    gill peck pinch dash splash drop handful bunch sprig stalk head can tin jar bottle package pkg
    packet pack box bag envelope carton container glass wineglass wineglassful teacup teacupful inch
    cm mm c t ea knob pat lump dollop scoop drizzle sprinkle sprinkling squeeze layer amount
    quantity bit portion third quarter fourth half dozen one two three four five six seven eight
    nine ten twelve few little some more remaining rest remainder extra additional another enough
    plenty other ladle ladleful couple soupspoon goblet""")
# The words that only say how a food looks or was prepared; so do most in -ed and -ly.
DESCRIPTIONS = word_set("""a an the this that these those your its their any all each both every
    same of about approximately around up just only very well not too also then again together out
    off large small medium big size sized thin thick fine coarse fresh ripe raw whole good best
    quality hot cold warm cool lukewarm tepid boiling frozen ground beaten soft hard firm stiff lean
    plain boneless skinless seedless virgin purpose level heaping scant generous optional equal
    several standard regular pure organic room temperature leftover stale torn broken tender nice
    new first second last next entire excess clean long short non low etc down back over bite
    natural strong weak young rich simmering smooth golden crisp kosher aside away much many choice
    style""")
KEPT_DESCRIPTIONS = word_set("""red seed powdered condensed evaporated smoked candied pickled
    aniseed linseed flaxseed rapeseed seaweed jelly belly""")
# Words that are part of a name only before these.
COMPOUNDS = {
    "hot": word_set("sauce dog pepper"),
    "whole": word_set("wheat"),
    "pound": word_set("cake"),
}
CLAUSE_OPENERS = word_set("""for to in into with from at as such if plus per like on by until that
    which when without depending according see preferably""")
SYNONYMS = {
    "stock": "broth",
    "chile": "chili",
    "chilli": "chili",
    "chilly": "chili",
    "yoghurt": "yogurt",
    "prawn": "shrimp",
    "cornflour": "cornstarch",
    "essence": "extract",
    "catsup": "ketchup",
    "filet": "fillet",
    "breadcrumb": "crumb",
    "starch": "cornstarch",
    "yelk": "yolk",
}
PLURALS = {"leaves": "leaf", "loaves": "loaf", "halves": "half", "molasses": "molasses"}

# "Onion slices" are the onion, and "the slices" are whatever is in hand.
PIECES = word_set("piece slice cube chunk strip wedge ring round ball square circle cut")
FORMS = PIECES | word_set("""stick clove floret sheet part side top bottom center centre middle edge
    surface end inside outside batch length shape well hole corner mound thickness way time minute
    hour border slit""")
# Of a food on the list, unless they are on it themselves.
PARTS = word_set("""juice zest rind peel skin seed leaf breast thigh leg wing fillet steak chop yolk
    white flesh pulp meat bone stem core shell fat crumb kernel flake root cavity pit
    roast loin tenderloin rib""")
EGG_PARTS = word_set("yolk white")
# Two foods that share only this word differ: lemon juice is not orange juice.
BROAD_HEADS = PARTS | word_set("sauce powder paste pepper extract soda cream butter bean")
# Chicken broth is no chicken.
DERIVED = word_set("broth oil vinegar bouillon fat water")
PRONOUNS = word_set("it them they this these those both each everything all whole")

# What cooks call a mixture. The first kind holds flour, and the second goes on or in something.
DOUGHS = word_set("dough batter pastry crust roux sponge")
DRESSINGS = word_set("""sauce gravy glaze dressing marinade frosting icing filling topping stuffing
    syrup rub brine vinaigrette meringue custard ganache paste puree slurry liquid caramel""")
MIXTURES = word_set("mixture mix content mass blend combination preparation base")
DISHES = word_set("""cake cookie biscuit loaf bread muffin pancake crepe waffle pie tart roll bun
    soup stew curry salad casserole pudding patty burger meatball dumpling fritter doughnut donut
    brownie bar scone cupcake pizza omelet omelette sandwich dish drink croquette candy food fondant
    chutney liquor""")

STAPLES = word_set("""salt pepper water sugar flour milk cream vinegar cinnamon cheese broth juice
    parsley vanilla nutmeg paprika cornstarch egg crumb wine sauce""")
FATS = word_set("butter oil lard shortening margarine ghee dripping fat grease spray")
WATERS = word_set("water brine")
MEDIA = FATS | WATERS | {"salt"}  # that food is cooked in
FLAVORINGS = word_set("bay garni clove cinnamon thyme rosemary anise lemongrass vanilla bone")
FLOURS = word_set("flour meal cornmeal semolina masa mix cracker")
_SPICES = word_set("""salt pepper cumin coriander paprika cinnamon nutmeg clove turmeric cardamom
    allspice cayenne mace powder masala seasoning spice""")
_HERBS = word_set("parsley basil thyme oregano rosemary sage dill mint cilantro chive tarragon bay")
DRY = FLOURS | _SPICES | word_set("sugar soda cocoa oat cornstarch yeast ginger bran tartar")
WET = word_set("""water milk buttermilk cream egg yolk white oil butter margarine vanilla extract
    juice honey syrup molasses yogurt vinegar broth wine banana applesauce""")
KINDS = {
    "spice": _SPICES,
    "seasoning": _SPICES | _HERBS,
    "herb": _HERBS,
    "vegetable": word_set("""onion carrot celery potato tomato zucchini cabbage broccoli cauliflower
        pea leek eggplant mushroom spinach turnip parsnip squash corn bell cucumber"""),
    "meat": word_set("beef pork lamb chicken veal mutton turkey goat steak sausage duck venison"),
    "fish": word_set("salmon cod tuna haddock trout tilapia halibut mackerel bass catfish snapper"),
    "pasta": word_set(
        "spaghetti macaroni penne linguine fettuccine noodle lasagna rigatoni fusilli"
    ),
    "fruit": word_set("""apple pear peach banana orange mango pineapple strawberry raspberry
        blueberry cherry plum raisin currant apricot date"""),
    "berry": word_set("strawberry raspberry blueberry blackberry cranberry"),
    "nut": word_set("walnut pecan almond hazelnut peanut cashew pistachio"),
    "cheese": word_set("cheddar parmesan mozzarella gruyere feta ricotta pecorino"),
}
KINDS["veggie"], KINDS["noodle"] = KINDS["vegetable"], KINDS["pasta"]

# Each vessel's family: cooks put onions in "a skillet" and then add to "the pan".
VESSELS = {
    vessel: family
    for family, vessels in {
        "pan": "pan skillet saucepan pot wok stockpot kettle frypan stewpan griddle cooker fryer",
        "bowl": "bowl basin mixer",
        "dish": "dish tin casserole sheet tray mold mould ramekin cup",
        "blender": "blender processor",
        "plate": "plate platter",
        "jar": "jar bag container glass jug pitcher shaker",
    }.items()
    for vessel in vessels.split()
}
APPLIANCES = word_set("oven heat fire stove flame burner broiler grill refrigerator fridge freezer")
