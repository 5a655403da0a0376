<!-- A player made of routines. It only looks at the game and works the controls. -->
<library>
  <routine name="tap"><var name="key" type="text"/><press key="{key}"/><release key="{key}"/><wait seconds="0.1"/></routine>
  <routine name="head">
    <var name="way" type="number"/>
    <steer axis="across" to="cos(way)"/><steer axis="down" to="sin(way)"/><wait seconds="0.05"/>
    <steer axis="across" to="0"/><steer axis="down" to="0"/>
  </routine>
  <!-- One step towards a target, and a swing if it is in reach. -->
  <routine name="attack">
    <var name="prey" type="entity"/><var name="reach" value="26"/>
    <let name="near" to="distance(hero, prey) lt reach"/>
    <head way="{direction(hero, prey)}"/>
    <if that="near"><tap key="x"/><wait seconds="0.12"/></if>
    <tap key="c" if="game.health le 3"/>
    <expect that="game.health gt 0"/>
  </routine>
  <!-- Walks through squares of the map, until they or the room end. It fights what it meets, and cuts what is in the way. -->
  <routine name="walk">
    <var name="squares" type="list"/>
    <let name="room" to="scene.name"/>
    <each of="{squares}" as="square">
      <let name="goal" to="[square[0] * 16, square[1] * 16]"/>
      <while that="scene.name == room and distance(hero, goal) gt 5" most="400">
        <let name="foe" to="nearest('foe', hero)"/>
        <let name="prey" to="foe if foe and distance(hero, foe) lt 70 and clear_line(hero.x, hero.y, foe.x, foe.y)
                             else ray_hit(hero.x, hero.y, direction(hero, goal), 14, 'breakable')"/>
        <let name="open" to="[way for way in [direction(hero, goal) + turn for turn in [0, 50, -50, 100, -100, 180]] if ray(hero.x, hero.y, way, 8) == 8]"/>
        <if that="prey"><attack prey="{prey}"/><else><head way="{(open + [0])[0]}"/></else></if>
      </while>
    </each>
    <wait seconds="0.1"/>
  </routine>
  <routine name="light_brazier"><attack prey="{nearest('brazier', hero)}"/></routine>

  <test name="from the title to the morning">
    <click text="New game"/><wait seconds="0.5"/><skip_talk/>
    <walk squares="[[28, 12], [33, 12]]"/>
    <expect that="scene.name == 'wood'"/>
    <walk squares="[[8, 12], [13, 8], [19, 5.4]]"/><tap key="e"/><wait seconds="1"/>
    <walk squares="[[21, 8], [28, 13], [33, 13], [27, 12], [20, 9], [15.7, 11], [15.7, 18], [11.5, 20]]"/><tap key="e"/><skip_talk/>
    <expect that="'bell' in game.bag and game.coins ge 40"/>

    <!-- Back to the village, to return the bell and to buy a better sword. -->
    <walk squares="[[15.7, 18], [15.7, 10], [11, 10], [8, 12], [-1, 12]]"/>
    <walk squares="[[16, 13], [11.8, 14.8]]"/><tap key="e"/><answer text="Is this it?"/><skip_talk/>
    <walk squares="[[8, 11], [8, 8]]"/>
    <walk squares="[[10, 6.5]]"/><tap key="e"/><answer text="Show me your wares."/><wait seconds="0.2"/>
    <click target="{all('ware')[3]}"/><wait seconds="0.5"/><tap key="escape"/><wait seconds="0.2"/>
    <tap key="i"/>
    <drag target="{all('pocket')[index(game.bag, 'blade')]}" to="hand"/><wait seconds="0.2"/>
    <click target="{all('pocket')[index(game.bag, 'boots')]}"/><wait seconds="0.5"/><tap key="i"/>
    <expect that="game.weapon == 'blade' and game.charm == 'boots'"/>

    <walk squares="[[10, 12]]"/>
    <walk squares="[[9, 12.5], [28, 12.5], [33, 12]]"/>
    <expect that="count('foe') lt 3"/>  <!-- the wood remembers -->
    <walk squares="[[8, 12], [13, 8], [21, 8], [27, 13], [34, 13], [38, 9], [45, 9]]"/>
    <walk squares="[[7, 20], [8, 17], [12, 17], [18, 17], [26.8, 17]]"/><tap key="e"/><skip_talk/>
    <walk squares="[[18, 17], [12, 17], [8, 16], [8, 12], [12, 8], [19, 8], [19, 6.4]]"/><tap key="e"/><wait seconds="0.7"/>
    <walk squares="[[19, 4]]"/>
    <expect that="scene.name == 'crypt'"/>
    <walk squares="[[16, 17], [16, 13]]"/><light_brazier/>
    <walk squares="[[11, 14], [6, 14], [4.5, 11.6]]"/><light_brazier/>
    <walk squares="[[3, 11]]"/><tap key="e"/><skip_talk/>
    <walk squares="[[6, 14], [11, 14], [21, 14], [26, 14], [27.5, 11.6]]"/><light_brazier/>
    <walk squares="[[26, 14], [21, 14], [17.5, 13], [16, 7], [16, -1]]"/>

    <while that="not dialogue"><head way="-90"/></while><skip_talk/>
    <while that="queen.health gt 0" most="2000">
      <let name="danger" to="nearest('harmful', hero)"/>
      <if that="queen.state == 'swoop' and distance(hero, queen) lt 40"><head way="{queen.aim + 90}"/><tap key="z"/>
        <else>
          <head way="{direction(queen, hero)}" if="distance(hero, queen) lt 30"/>
          <attack prey="{danger if distance(hero, danger) lt 26 else queen}" reach="38" if="distance(hero, queen) ge 30"/>
        </else>
      </if>
    </while>
    <wait until="dialogue"/><answer text="Come and sit by it with us."/><skip_talk/><wait seconds="0.2"/>
    <walk squares="[[18, 13], [16, 11.6]]"/><tap key="e"/><skip_talk/>
    <expect that="scene.name == 'ending' and not saved()"/>
  </test>

  <test name="a fall returns to the last door, and the title offers to continue or begin anew">
    <click text="New game"/><wait seconds="0.5"/><skip_talk/>
    <walk squares="[[28, 12.5], [33, 12]]"/>
    <set name="game.coins" to="0"/><set name="game.health" to="1"/><spawn extends="slime" x="{hero.x}" y="{hero.y}"/>
    <wait seconds="2"/><click text="Try again"/><wait seconds="0.2"/>
    <expect that="scene.name == 'wood' and hero.state == 'free' and game.health == 8 and game.coins == 10"/>
    <tap key="escape"/><click text="Title screen"/><wait seconds="0.2"/>
    <click text="Continue"/><wait seconds="0.2"/><expect that="scene.name == 'wood'"/>
    <set name="game.coins" to="0"/>
    <tap key="escape"/><click text="Title screen"/><wait seconds="0.2"/>
    <click text="New game"/><wait seconds="0.2"/><expect that="scene.name == 'village' and game.coins == 10"/>
  </test>

  <test name="a gamepad buys, sells and fights" scene="shop">
    <press key="pad_dpup"/><wait seconds="1"/><release key="pad_dpup"/>
    <tap key="pad_a"/><skip_talk/><tap key="pad_a"/>
    <tap key="pad_a"/><expect that="game.bag[:2] == ['berry', 'berry'] and game.coins == 6"/>
    <each of="{['dpright', 'dpright', 'a', 'dpdown', 'dpdown', 'dpleft', 'a', 'b']}" as="button"><tap key="pad_{button}"/></each>
    <expect that="game.bag[:2] == ['', 'berry'] and game.coins == 8 and hero.state == 'free'"/>
    <tap key="pad_x"/><expect that="count('slash') == 1"/>
  </test>

  <test name="it speaks Japanese" scene="title">
    <click text="Language"/><wait seconds="0.1"/>
    <expect that="translated(game.items.key.name) == '銀のカギ'"/>
  </test>
</library>
